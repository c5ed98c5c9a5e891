"""One reader a format: text in, tables or passages out."""
