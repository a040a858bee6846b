package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/viper"
)

// TestDocs wants a table row for every key, and the row's default to be the real one.
func TestDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	d := &Decoder{keys: map[string]reflect.Type{}}
	d.declare(viper.New(), "", reflect.ValueOf(new(Config)).Elem())
	d.declare(viper.New(), "repos[]", reflect.ValueOf(new(repoEntry)).Elem())
	for key, kind := range d.keys {
		if kind.Kind() == reflect.Struct || key == "repos" {
			continue
		}
		if strings.HasPrefix(key, "repos[]") {
			if !strings.Contains(string(page), "`"+key+"`") {
				t.Errorf("the page does not name %s", key)
			}
			continue
		}
		_, row, found := strings.Cut(string(page), "\n| `"+key+"` | ")
		if !found {
			t.Errorf("the page has no row for %s", key)
		}
		if value, stated := strings.CutPrefix(row, "`"); stated {
			value, _, _ = strings.Cut(value, "`")
			text := strings.Replace(strings.Trim(nested(key), "`"), "VALUE", value, 1)
			got, want := mustLoad(t, head+text), mustLoad(t, head)
			if strings.HasPrefix(key, "status.") && key != "status.in_review" {
				want.Status.InReview = ""
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s is not the default", text)
			}
		}
	}
}
