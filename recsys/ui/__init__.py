"""The web app: what all pages share, and a folder or file of parts for each page."""
