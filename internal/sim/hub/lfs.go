package hub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

const lfsPath = "info/lfs/objects/"

// lfsBatch is both the request and the reply of Git LFS's batch API.
type lfsBatch struct {
	Operation string `json:"operation,omitempty"`
	Objects   []struct {
		OID     string               `json:"oid"`
		Size    int64                `json:"size"`
		Actions map[string]lfsAction `json:"actions,omitempty"`
		Error   *lfsError            `json:"error,omitempty"`
	} `json:"objects"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func lfsUpload(req *http.Request, endpoint string, body []byte) bool {
	var batch lfsBatch
	return req.Method == http.MethodPut || endpoint == lfsPath+"batch" && json.Unmarshal(body, &batch) == nil && batch.Operation == "upload"
}

func (r *repo) lfsFile(oid string) string { return filepath.Join(r.dir, "lfs", filepath.Base(oid)) }

// lfs serves the batch API and basic transfers. The objects are files in the repository's lfs folder.
func (r *repo) lfs(req *http.Request, object string, body []byte) reply {
	switch {
	case object == "batch":
		return r.lfsBatch(req, body)
	case req.Method != http.MethodPut:
		content, err := os.ReadFile(r.lfsFile(object))
		if err != nil {
			return messageReply(http.StatusNotFound, "Not Found")
		}
		return reply{http.StatusOK, http.Header{}, content}
	case fmt.Sprintf("%x", sha256.Sum256(body)) != object:
		return messageReply(http.StatusUnprocessableEntity, "The content does not match its id")
	}
	err := os.MkdirAll(filepath.Dir(r.lfsFile(object)), 0o755)
	if err == nil {
		err = os.WriteFile(r.lfsFile(object), body, 0o644)
	}
	if err != nil {
		return messageReply(http.StatusForbidden, "The object cannot be stored")
	}
	return textReply(http.StatusOK, "")
}

func (r *repo) lfsBatch(req *http.Request, body []byte) reply {
	var batch lfsBatch
	if err := json.Unmarshal(body, &batch); err != nil {
		return messageReply(http.StatusUnprocessableEntity, err.Error())
	}
	for i := range batch.Objects {
		o := &batch.Objects[i]
		_, err := os.Stat(r.lfsFile(o.OID))
		switch stored, upload := err == nil, batch.Operation == "upload"; {
		case stored != upload:
			href := "http://" + Host + strings.TrimSuffix(req.URL.Path, "batch") + o.OID
			o.Actions = map[string]lfsAction{batch.Operation: {href, map[string]string{"Authorization": req.Header.Get("Authorization")}}}
		case !stored:
			o.Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
		}
	}
	batch.Operation = ""
	answer := jsonReply(http.StatusOK, batch)
	answer.header.Set("Content-Type", "application/vnd.git-lfs+json")
	return answer
}
