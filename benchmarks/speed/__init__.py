"""What a proof costs, against running the tests by hand."""
