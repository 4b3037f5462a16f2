"""The review sheet, on which a person gives gold.

``choose`` picks its rows, and ``write`` and ``label_studio`` lay it out. ``read`` takes it back, as
it takes any gold, with ``exports`` for a tool's export and ``match`` to find each row's item.
``identity`` is what ties a row to its item, and ``sample`` judges which gold may measure.
``questions`` hands that verdict on with the votes.

Format 1 has the columns item, the kept ones, gold and drawn. Format 2 adds fingerprint, and draws
in the order of ``identity.turns``. Users keep their sheets, so both must stay readable.
"""
