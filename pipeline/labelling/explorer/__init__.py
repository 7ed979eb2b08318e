"""One page for looking at posts, their states, the mistakes and the doubtful labels."""
