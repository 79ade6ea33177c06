package helm

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
)

// standInTime is what `now` gives.
var standInTime = time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC)

// standIns replace the template functions whose results vary, so that equal input gives equal
// output, and note what the templates did.
type standIns struct {
	job       *job
	installed []Object

	// file is the template being rendered. Each has its own random stream, so that a change to one
	// leaves the others' output as it was.
	file  string
	draws map[string]int
	// randomTexts are the strings that were made up.
	randomTexts []string
	readPhase   bool
	missed      []lookupQuery
}

func newStandIns(j *job, installed []Object) *standIns {
	return &standIns{job: j, installed: installed, draws: map[string]int{}}
}

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
)

func (s *standIns) all() template.FuncMap {
	funcs := template.FuncMap{
		funcPhase: func() string { s.readPhase = true; return "" },
		funcFile:  func(name string) string { s.file = name; return "" },
		funcText:  instrument,
		"lookup":  s.lookup,

		"randAlphaNum": s.randomOf(letters + digits),
		"randAlpha":    s.randomOf(letters),
		"randAscii":    s.randomOf(letters + digits),
		"randNumeric":  s.randomOf(digits),
		"randBytes": func(count int) string {
			return base64.StdEncoding.EncodeToString([]byte(s.randomOf(letters + digits)(count)))
		},
		"randInt": func(low, high int) int { return low + s.random().IntN(high-low) },
		"uuidv4":  s.uuid,
		"shuffle": func(text string) string {
			runes := []rune(text)
			s.random().Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},
		"keys":   sortedKeys,
		"values": sortedValues,
	}
	maps.Copy(funcs, timeFuncs)
	maps.Copy(funcs, s.cryptoFuncs())
	return funcs
}

func (s *standIns) random() *rand.Rand {
	s.draws[s.file]++
	return rand.New(rand.NewChaCha8(cache.KeyOf(s.job.Namespace, s.job.Name, s.file, fmt.Sprint(s.draws[s.file])))) //nolint:gosec // A stand-in must repeat.
}

func (s *standIns) randomOf(alphabet string) func(int) string {
	return func(count int) string {
		random, text := s.random(), make([]byte, max(count, 0))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		if count > 1 && alphabet != digits {
			// With these letters first, YAML cannot take the text for a number or a boolean.
			text[0] = "abcdghjkmpqrsuvwxz"[random.IntN(18)]
		}
		s.randomTexts = append(s.randomTexts, string(text))
		return string(text)
	}
}

func (s *standIns) uuid() string {
	random := s.random()
	hex := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	id := "a" + hex[1:8] + "-" + hex[8:12] + "-4" + hex[13:16] + "-a" + hex[17:20] + "-" + hex[20:]
	s.randomTexts = append(s.randomTexts, id, id[:8])
	return id
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// The controller's clock is in UTC, and sprig takes the present for any date that is no time.
var timeFuncs = template.FuncMap{
	"now":      func() time.Time { return standInTime },
	"date":     func(layout string, date any) string { return asTime(date).UTC().Format(layout) },
	"htmlDate": func(date any) string { return asTime(date).UTC().Format(time.DateOnly) },
	"ago":      func(date any) string { return standInTime.Sub(asTime(date)).Round(time.Second).String() },
}

func asTime(date any) time.Time {
	switch d := date.(type) {
	case time.Time:
		return d
	case int64:
		return time.Unix(d, 0)
	case int:
		return time.Unix(int64(d), 0)
	}
	return standInTime
}

// certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

// cryptoFuncs give text of the usual shape and size. Making real keys takes longer than most charts.
func (s *standIns) cryptoFuncs() template.FuncMap {
	block := func(kind string, size int) string {
		random, content := s.random(), make([]byte, size)
		for i := range content {
			content[i] = byte(random.Uint32())
		}
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
	}
	pair := func(...any) certificate {
		return certificate{block("CERTIFICATE", 800), block("RSA PRIVATE KEY", 1190)}
	}
	hash := func(text string) string { return "$2a$10$" + cache.KeyOf(text).String()[:53] }
	return template.FuncMap{
		"genCA": pair, "genCAWithKey": pair, "genSelfSignedCert": pair, "genSelfSignedCertWithKey": pair,
		"genSignedCert": pair, "genSignedCertWithKey": pair,
		"genPrivateKey": func(kind string) string { return block(strings.ToUpper(kind)+" PRIVATE KEY", 1190) },
		"buildCustomCert": func(cert, key string) (certificate, error) {
			certText, err := base64.StdEncoding.DecodeString(cert)
			if err != nil {
				return certificate{}, err
			}
			keyText, err := base64.StdEncoding.DecodeString(key)
			return certificate{string(certText), string(keyText)}, err
		},
		"bcrypt":     hash,
		"htpasswd":   func(user, password string) string { return user + ":" + hash(password) },
		"encryptAES": func(_, text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"decryptAES": func(_, text string) (string, error) {
			plain, err := base64.StdEncoding.DecodeString(text)
			return string(plain), err
		},
	}
}
