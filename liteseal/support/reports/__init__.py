"""Output formats shared by all studies. `report` defines their protocol, and writes them."""
