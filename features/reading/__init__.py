"""The one reader behind every command: any table or text file in, threads out."""
