package web

func (s *Site) inboxPages() {}
