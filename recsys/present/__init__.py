"""Results as charts, sentences and HTML, for the pages and the report alike."""
