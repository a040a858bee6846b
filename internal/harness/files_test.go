package harness

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"hb/internal/job"
)

// readSteps make a model open a file with its harness's own tool. Codex has only its shell, and gets images by a flag.
var readSteps = map[string]string{
	"claude":   `call Read {"file_path":%q}`,
	"gemini":   `call read_file {"file_path":%q}`,
	"opencode": `call read {"filePath":%q}`,
	"codex":    `shell grep -I . %q`,
}

// pngStart is how every PNG starts, in base64.
const pngStart = "iVBORw0KGgo"

// withFiles gives the session a log and an image, outside its working directory.
func (x *subject) withFiles() (log, picture string) {
	var content bytes.Buffer
	if err := png.Encode(&content, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		x.Fatal(err)
	}
	x.Files = filepath.Join(filepath.Dir(x.Dir), "context")
	log = x.write(x.Files, "check-1.log", "words-of-the-log\n")
	picture = x.write(x.Files, "shot.png", content.String())
	x.Images = []string{picture}
	return log, picture
}

func TestFilesReachTheModel(t *testing.T) {
	t.Parallel()
	for name, read := range readSteps {
		for _, c := range []struct {
			access     job.Access
			unconfined bool
		}{{job.Write, false}, {job.Read, false}, {job.Read, true}, {job.Untrusted, false}} {
			t.Run(fmt.Sprintf("%s/%s/unconfined=%v", name, c.access, c.unconfined), func(t *testing.T) {
				t.Parallel()
				x := newSubject(t, name)
				x.needs(c.access != job.Untrusted || x.info.Untrusted)
				x.needs(!c.unconfined || name != "codex") // its own sandbox does not start everywhere
				x.Access, x.Sandbox.Policy.Disabled = c.access, c.unconfined
				log, picture := x.withFiles()
				x.Prompt = "Look at " + picture
				x.play(fmt.Sprintf(read, log), fmt.Sprintf(read, picture), "result "+doneResult)
				x.run(job.Finished, job.Done)
				x.reachedModel("words-of-the-log", pngStart)
			})
		}
	}
}

func TestCodexGetsEachImageOnce(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "codex")
	_, picture := x.withFiles()
	for _, turn := range []struct {
		followUp string
		images   int
	}{{"", 0}, {"Look at " + picture, 1}, {"Carry on.", 1}} {
		x.FollowUp = turn.followUp
		x.play("result " + doneResult)
		x.Resume = x.run(job.Finished, job.Done).Native
		if got := strings.Count(x.last().Body, pngStart); got != turn.images {
			t.Errorf("after %q the model has %d images, want %d", turn.followUp, got, turn.images)
		}
	}
}
