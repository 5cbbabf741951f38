"""The watch: stores a learner's text as unread, classifies it, and flags it for the teacher."""
