"""From records to posts, by general rules and by a table of what particular tools write."""
