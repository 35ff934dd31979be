"""The one convergence study: its levels, its rules, its words and the search for a cause."""
