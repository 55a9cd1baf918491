"""Read and alter code through its syntax tree. Nothing here runs anything or knows a gate."""
