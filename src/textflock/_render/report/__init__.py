"""report.html: one file that needs no network.

Python describes a page as data, and the scripts in page/ draw it. They only ever make text nodes
of that data, so nothing that users wrote can become markup.
"""
