"""For researchers: scores against known classes, comparisons of methods, and the speed-up experiment."""
