package hub

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
)

// ImageHost stands for private-user-images.githubusercontent.com.
const ImageHost = "private-user-images." + Host

const (
	assetPath      = "/user-attachments/assets/"
	signatureLasts = 5 * time.Minute
)

// attachment is an image that someone dropped into a comment box.
type attachment struct {
	uuid       string
	repo       *repo
	by         *account
	content    []byte
	signatures map[string]time.Time // to when each expires
}

// upload stores a PNG of one pixel, whose colour differs each time, and returns its address.
func (c *call) upload(r *repo, uuid string) (string, error) {
	if err := c.need(r, read, "UploadAsset"); err != nil {
		return "", err
	}
	picture := image.NewGray16(image.Rect(0, 0, 1, 1))
	picture.SetGray16(0, 0, color.Gray16{Y: uint16(len(c.attachments))})
	var content bytes.Buffer
	if err := png.Encode(&content, picture); err != nil {
		return "", err
	}
	a := &attachment{uuid, r, c.by, content.Bytes(), map[string]time.Time{}}
	c.attachments = append(c.attachments, a)
	return "http://" + Host + assetPath + a.uuid, nil
}

func (h *Hub) attachment(uuid string) *attachment {
	return find(h.attachments, func(a *attachment) bool { return a.uuid == uuid })
}

func (a *attachment) signedPath() string {
	return fmt.Sprintf("/%d/%d-%s.png", a.by.serial, a.repo.serial, a.uuid)
}

func (h *Hub) signedLink(a *attachment) string {
	signature := rand.Text()
	a.signatures[signature] = h.now().Add(signatureLasts)
	return "http://" + ImageHost + a.signedPath() + "?jwt=" + signature
}

var (
	htmlComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
	assetImage  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(<img\b[^>]*\bsrc=["']?)https?://` + regexp.QuoteMeta(Host+assetPath) + `([0-9a-f-]+)`)
	})
)

// bodyHTML signs the images that the viewer may see. Of GitHub's sanitising it only drops comments.
func (c *call) bodyHTML(p *post) (string, error) {
	var rendered strings.Builder
	if err := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(p.body), &rendered); err != nil {
		return "", err
	}
	text := htmlComment().ReplaceAllString(rendered.String(), "")
	return assetImage().ReplaceAllStringFunc(strings.TrimSpace(text), func(tag string) string {
		parts := assetImage().FindStringSubmatch(tag)
		a := c.attachment(parts[2])
		if a == nil || a.repo.levelOf(c.by) < read {
			return tag
		}
		return parts[1] + c.signedLink(a)
	}), nil
}

// signedImage takes no token.
func (h *Hub) signedImage(r *http.Request) reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := find(h.attachments, func(a *attachment) bool { return a.signedPath() == r.URL.Path })
	if a == nil || !h.now().Before(a.signatures[r.URL.Query().Get("jwt")]) {
		return restNotFound()
	}
	return reply{http.StatusOK, http.Header{"Content-Type": {"image/png"}}, a.content}
}

// asset redirects to a signed link. In a private repository, only a classic token will do.
func (h *Hub) asset(r *http.Request) reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	by := h.bearer(token)
	if by == nil || by.kind == "Bot" || h.fineGrained {
		by = &account{}
	}
	a := h.attachment(strings.TrimPrefix(r.URL.Path, assetPath))
	if a == nil || a.repo.levelOf(by) < read {
		return restNotFound()
	}
	return reply{status: http.StatusFound, header: http.Header{"Location": {h.signedLink(a)}}}
}
