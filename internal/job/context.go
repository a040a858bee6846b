package job

// Topic is another issue or pull request, read as background for a job.
type Topic struct {
	Ref
	// Unreadable means that only Ref is set: there is no such thing, or it is too private for the job's repository.
	Unreadable bool

	IsPull, Open, Merged bool
	Title                Post // its editor is whoever renamed it last
	Body                 Post
	Posts                []Post  // the newest comments, oldest first
	Unread               int     // how many comments are older than those
	Pulls                []Topic // the merged pull requests that closed it
}

// Family is what surrounds a sub-issue.
type Family struct {
	Parent   Topic
	Siblings []Topic // their Posts are only hb's own
}

// Image is a picture that someone has uploaded into a post.
type Image struct {
	Post string // the id of the post
	UUID string

	// Once it has been looked for, it has these two, or else Missing.
	Data      []byte
	Extension string
	Missing   string // why
}

// FileName is what the image is called in the agent's folder.
func (i Image) FileName() string { return i.UUID + i.Extension }
