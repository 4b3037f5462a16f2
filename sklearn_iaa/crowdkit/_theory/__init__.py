"""Published models of annotators, fitted as crowd-kit fits them."""
