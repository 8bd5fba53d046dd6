"""The team's docs: their index, the search tool for reviews, and questions answered from them."""
