package redact

// chars is a set of bytes. The sets are constants, so that none is built when hb starts.
type chars uint16

const (
	digits chars = 1 << iota
	upperHex
	upperRest
	lowerHex
	lowerRest
	underscore
	dash
	dot
	tilde
	plusAndSlash
	equals
	percent

	uppers       = upperHex | upperRest
	lowers       = lowerHex | lowerRest
	letters      = uppers | lowers
	hexDigits    = digits | upperHex | lowerHex
	upperOrDigit = uppers | digits
	alnum        = letters | digits
	wordChars    = alnum | underscore
	urlSafe      = wordChars | dash
	dotted       = urlSafe | dot
	keyChars     = dotted | tilde
	base64Chars  = alnum | plusAndSlash | equals
	anyBase64    = base64Chars | urlSafe
	tokenChars   = anyBase64 | keyChars
)

func kindOf(c byte) chars {
	switch {
	case 'a' <= c && c <= 'f':
		return lowerHex
	case 'g' <= c && c <= 'z':
		return lowerRest
	case 'A' <= c && c <= 'F':
		return upperHex
	case 'G' <= c && c <= 'Z':
		return upperRest
	case '0' <= c && c <= '9':
		return digits
	}
	switch c {
	case '_':
		return underscore
	case '-':
		return dash
	case '.':
		return dot
	case '~':
		return tilde
	case '+', '/':
		return plusAndSlash
	case '=':
		return equals
	case '%':
		return percent
	}
	return 0
}

func (set chars) has(c byte) bool { return kindOf(c)&set != 0 }

// run is a number of bytes from one set.
type run struct {
	chars chars
	count int
}

// span counts the bytes of set at the start of text.
func span[Text string | []byte](text Text, set chars) int {
	n := 0
	for n < len(text) && set.has(text[n]) {
		n++
	}
	return n
}

// spanBack counts the bytes of set at the end of text, up to most.
func spanBack(text []byte, set chars, most int) int {
	n := 0
	for n < min(most, len(text)) && set.has(text[len(text)-1-n]) {
		n++
	}
	return n
}
