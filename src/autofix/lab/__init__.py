"""Check copies, their environments, and cached sandboxed runs in them."""
