package github

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

const largestImage = 5 << 20

// imageTypes are those that models take, with their extensions.
var imageTypes = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}

var imageSource = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<img\b[^>]*?\ssrc=["']([^"']+)`) })

// Images returns the wanted images, each with its content or the reason why it is missing, also after an error.
// An upload's own address is closed to most tokens, so it follows the signed link in the rendered post.
func (c *Client) Images(ctx context.Context, repo job.Repo, wanted []job.Image) ([]job.Image, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	images := slices.Clone(wanted)
	pages, err := c.For(repo.Owner).renderedPosts(ctx, images)
	var group sync.WaitGroup
	for i := range images {
		image := &images[i]
		link := c.imageLink(pages[image.Post], image.UUID)
		if link == "" {
			image.Missing = "GitHub gave no link to an image"
			continue
		}
		group.Go(func() {
			if err := c.download(ctx, link, image); err != nil {
				image.Missing = err.Error()
				zerolog.Ctx(ctx).Warn().Err(err).Str("image", image.UUID).Msg("an image is left out")
			}
		})
	}
	group.Wait()
	return images, err
}

// renderedPosts returns the HTML of the images' posts, by id.
func (c *Client) renderedPosts(ctx context.Context, images []job.Image) (map[string]string, error) {
	var ids []githubv4.ID
	for _, image := range images {
		if !slices.Contains(ids, githubv4.ID(image.Post)) {
			ids = append(ids, image.Post)
		}
	}
	var q struct {
		Nodes []struct {
			ID      string
			Comment struct {
				BodyHTML string `graphql:"bodyHTML"`
			} `graphql:"... on Comment"`
		} `graphql:"nodes(ids: $ids)"`
	}
	err := c.query(ctx, &q, vars{"ids": ids})
	pages := map[string]string{}
	for _, node := range q.Nodes {
		pages[node.ID] = node.Comment.BodyHTML
	}
	return pages, unlessRefused(err)
}

// imageLink finds the address of an upload in a rendered post, or returns "".
func (c *Client) imageLink(page, uuid string) string {
	for _, m := range imageSource().FindAllStringSubmatch(page, -1) {
		link, err := url.Parse(html.UnescapeString(m[1]))
		if err == nil && c.isImageHost(link) && strings.Contains(link.Path, uuid) {
			return link.String()
		}
	}
	return ""
}

// isImageHost reports whether a link leads to where GitHub itself keeps uploads.
func (c *Client) isImageHost(link *url.URL) bool {
	scheme, domain, _ := strings.Cut(c.web, "://")
	if domain == "github.com" {
		domain = "githubusercontent.com"
	}
	return link.Scheme == scheme && link.User == nil && (link.Host == "private-user-images."+domain || link.Host == "user-images."+domain)
}

// errDownload stands for errors that would show the signed link.
var errDownload = errors.New("the download failed")

// download fills in an image. It keeps clear of the client's transport, so no token is sent.
func (c *Client) download(ctx context.Context, link string, image *job.Image) error {
	const mostRedirects = 3
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !c.isImageHost(next.URL) || len(earlier) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return errDownload
	}
	req.Header.Set("User-Agent", "hb")
	resp, err := client.Do(req)
	if err != nil {
		return errDownload
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%w with status %d", errDownload, resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, largestImage+1))
	extension, known := imageTypes[http.DetectContentType(data)]
	switch {
	case err != nil:
		return errDownload
	case len(data) > largestImage:
		return fmt.Errorf("larger than %d MiB", largestImage>>20)
	case !known:
		return errors.New("not a PNG, JPEG, GIF or WebP")
	}
	image.Data, image.Extension = data, extension
	return nil
}
