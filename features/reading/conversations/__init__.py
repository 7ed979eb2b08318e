"""From posts and their columns' roles to threads, with replies followed."""
