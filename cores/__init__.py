"""The hardware of LiteSeal, as Amaranth components.

They depend on neither LiteX nor its CSRs, so each can be tested alone and reused in another design.
`liteseal.soc` puts them on a bus.
"""
