"""Whether each default interval, test, flag and probability holds its stated rate."""
