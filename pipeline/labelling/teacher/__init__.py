"""Having a language model, the teacher, grade posts that have no labels."""
