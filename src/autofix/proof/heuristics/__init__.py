"""Signs in the code of a change that it may be a fake. A sign asks for review; it never rejects."""
