"""Look in the code of a change for signs that the fix is fake. A sign asks for review; it never rejects."""
