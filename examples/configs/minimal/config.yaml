# The least that works a board. Every issue in its Todo column is hb's.
version: 1
repo: acme/shop
project: acme/7
