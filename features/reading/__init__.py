"""The one reader behind every command: a user's files in, threads out.

A file goes down five steps once, and no step imports a later one.

    unpacking      paths and archives -> named streams of bytes, each a `file`
    formats        bytes -> records
    site_formats   records -> posts, by what is known of the tool that wrote them
    roles          a sample of the posts, and the user's flags -> which column is what
    conversations  posts and roles -> threads, with replies followed

`reader` puts them together. The other modules are what all steps share.
"""
