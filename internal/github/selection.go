package github

import (
	"context"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"hb/internal/diagnostic"
)

// field is part of a request that is put together at run time, which struct
// tags cannot express. Its value goes into a pointer or into further fields.
type field struct {
	expr   string
	into   any
	fields []field
}

func shape(fields []field) reflect.Type {
	members := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		members[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Tag: reflect.StructTag("graphql:" + strconv.Quote(f.expr))}
		if strings.HasPrefix(f.expr, "...") {
			members[i].Anonymous = true
		} else {
			members[i].Tag += reflect.StructTag(` json:"` + f.expr[:strings.IndexAny(f.expr+":", ":(")] + `"`)
		}
		if f.into != nil {
			members[i].Type = reflect.TypeOf(f.into).Elem()
		} else {
			members[i].Type = shape(f.fields)
		}
	}
	return reflect.StructOf(members)
}

func scatter(v reflect.Value, fields []field) {
	for i, f := range fields {
		if f.into != nil {
			reflect.ValueOf(f.into).Elem().Set(v.Field(i))
		} else {
			scatter(v.Field(i), f.fields)
		}
	}
}

// queryFields is query for fields.
func (c *Client) queryFields(ctx context.Context, fields []field, v vars) error {
	q := reflect.New(shape(fields))
	err := c.query(ctx, q.Interface(), v)
	scatter(q.Elem(), fields)
	return err
}

// queryPlain is queryFields for types that encoding/json can fill: their fragments
// are embedded and their aliases tagged. That takes a sixth of the GraphQL
// library's time, which would be half of an idle beat's.
func (c *Client) queryPlain(ctx context.Context, fields []field, v vars) error {
	q, call := reflect.New(shape(fields)), &call{graphQL: true, plain: true}
	err := exchange(ctx, call, func(ctx context.Context) error { return c.graphQL.Query(ctx, q.Interface(), v) })
	if malformed := json.Unmarshal(call.reply, &struct{ Data any }{q.Interface()}); err == nil {
		diagnostic.Carry(ctx, malformed, undecoded)
		err = malformed
	}
	scatter(q.Elem(), fields)
	return err
}

// batch is writes that go in one request. GitHub runs them in order, but goes
// on after one fails, so none may depend on another.
type batch struct {
	fields []field
	inputs vars
}

func (b *batch) add(mutation string, input any) {
	name := "input"
	if n := len(b.fields); n > 0 {
		name += strconv.Itoa(n)
	} else {
		b.inputs = vars{}
	}
	b.inputs[name] = input
	b.fields = append(b.fields, field{expr: name + ": " + mutation + "(input: $" + name + ")", into: new(struct{ ClientMutationID *string })})
}

func (c *Client) send(ctx context.Context, b batch) error {
	if len(b.fields) == 0 {
		return nil
	}
	return c.mutate(ctx, reflect.New(shape(b.fields)).Interface(), b.inputs["input"], b.inputs)
}

// nodes is a connection read without paging.
type nodes[T any] struct{ Nodes []T }

type count struct{ TotalCount int }

type named struct{ Name string }

func convert[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
