"""What users keep: model files, saved runs, and the provenance of exports."""
