"""The stages of each kind of job. Only this layer joins the parts."""
