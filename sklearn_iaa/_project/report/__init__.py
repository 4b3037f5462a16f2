"""The report on a labelling project, and the sheet on which a person checks some of its items.

``question`` gathers the figures. ``quality``, ``shares``, ``annotators``, ``advice`` and
``agreement`` each word one section, ``compose`` puts them into a ``document``, and ``page`` and
``workbook`` lay that out.
"""
