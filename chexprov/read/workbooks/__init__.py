"""The cells of xlsx, xls and ods files. `chexprov.read.sheets` makes tables of them."""
