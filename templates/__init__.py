"""Jinja2 pages, styles and scripts. Installed as `cifar_report.templates`."""
