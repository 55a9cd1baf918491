"""Right and wrong fixes of real bugs, each with a label and a check that bears the label out."""
