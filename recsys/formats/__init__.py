"""Files in and out: readers, known layouts, column roles, export, downloads and the demo."""
