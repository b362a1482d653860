"""From text, files and other libraries' objects to trees."""
