"""Tickets, reviews and chat, beside BERTopic."""
