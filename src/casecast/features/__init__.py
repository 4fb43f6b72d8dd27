"""From events to rows of numbers: fitted fields, the features over them, and the encodings."""
