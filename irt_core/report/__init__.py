"""A fit or a study as files to pass on: an HTML report, a workbook, and a script."""
