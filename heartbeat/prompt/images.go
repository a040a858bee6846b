package prompt

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hb/internal/job"
)

const mostImages = 10

var (
	// attachment matches an image in Markdown or in HTML, and the address of any upload.
	attachment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`!\[[^\[\]]*\]\([^\s)]+|(?i:<img)\s[^<>]*|https?://[^\s/]+/user-attachments/[^\s"'<>)]+`)
	})
	// uploadID finds the UUID in each form of address that GitHub has given to an uploaded image.
	uploadID = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:/assets/(?:\d+/)?|user-images\.[^\s/]+/\d+/\d+-)([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	})
)

// attachments lists the UUIDs of a post's uploaded images, and counts its other images and files.
func attachments(post job.Post) (uuids []string, others int) {
	for _, found := range findLinks(attachment(), post) {
		m := uploadID().FindStringSubmatch(found[0])
		if m == nil {
			others++
		} else if !slices.Contains(uuids, m[1]) {
			uuids = append(uuids, m[1])
		}
	}
	return uuids, others
}

// wantedImages lists the first few images in posts.
func wantedImages(posts []job.Post) []job.Image {
	var images []job.Image
	for _, post := range posts {
		uuids, _ := attachments(post)
		for _, uuid := range uuids {
			if len(images) < mostImages && indexImage(images, uuid) < 0 {
				images = append(images, job.Image{Post: post.ID, UUID: uuid})
			}
		}
	}
	return images
}

func indexImage(images []job.Image, uuid string) int {
	return slices.IndexFunc(images, func(image job.Image) bool { return image.UUID == uuid })
}

// imageNotes says where a post's images are, and which are missing.
func imageNotes(f Facts, post job.Post) []string {
	var notes []string
	missing := map[string]int{} // by reason
	uuids, others := attachments(post)
	for _, uuid := range uuids {
		i := indexImage(f.Linked.Images, uuid)
		switch {
		case f.Linked.NoImages:
			missing["this harness takes no images"]++
		case i < 0:
			missing[fmt.Sprintf("hb fetches at most %d, from the job's own issue and pull request", mostImages)]++
		case f.Linked.Images[i].Missing != "":
			missing[f.Linked.Images[i].Missing]++
		default:
			notes = append(notes, fmt.Sprintf("Look at its image, which is in `%s`.", filepath.Join(f.Folder, f.Linked.Images[i].FileName())))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(missing)) {
		notes = append(notes, fmt.Sprintf("Missing here: %s (%s).", job.Plural(missing[reason], "image"), reason))
	}
	if others > 0 {
		notes = append(notes, fmt.Sprintf("Missing here: %s (hb fetches only images that were uploaded to GitHub).", job.Plural(others, "attachment")))
	}
	return notes
}

// withNotes puts hb's own lines under a quotation.
func withNotes(block string, notes []string) string {
	if len(notes) == 0 {
		return block
	}
	return block + "\n\n" + strings.Join(notes, "\n")
}
