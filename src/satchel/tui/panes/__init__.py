"""The parts of the main screen: six numbered panes, the card, the header and the budget bar."""
