"""``python -m sklearn_iaa`` is the ``sklearn-iaa`` command."""

from .cli import main

if __name__ == "__main__":
    main()
