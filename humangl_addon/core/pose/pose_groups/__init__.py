"""The tables of the library's poses, a file for each group."""
