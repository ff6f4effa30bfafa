"""Pages: one offline HTML file each, with no library behind them."""
