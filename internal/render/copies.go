package render

import (
	"maps"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// notCopied stands for a key of a copy whose original Git does not hold.
const notCopied = model.UnknownMarker + "-copy"

// requiredKeys are those without which the API server refuses a Secret, by its type.
var requiredKeys = map[string][]string{
	"kubernetes.io/basic-auth":       {"username", "password"},
	"kubernetes.io/dockercfg":        {".dockercfg"},
	"kubernetes.io/dockerconfigjson": {".dockerconfigjson"},
	"kubernetes.io/ssh-auth":         {"ssh-privatekey"},
	"kubernetes.io/tls":              {"tls.crt", "tls.key"},
}

func operatorAnnotation(object *model.Object, name string) string {
	return model.Text(object.Manifest, "metadata", "annotations", model.OperatorGroup+"/"+name)
}

// copiedFrom is the "namespace/name" from which a ResourceSet fills a ConfigMap or Secret, or "".
func copiedFrom(object *model.Object) string {
	if !object.Is("", "ConfigMap") && !object.Is("", "Secret") {
		return ""
	}
	return operatorAnnotation(object, "copyFrom")
}

// fillFromCluster adds the data that Flux Operator reads from the cluster before it applies an object.
func fillFromCluster(in *lookup, out *result, object *model.Object) error {
	if namespace, name, valid := strings.Cut(copiedFrom(object), "/"); valid {
		original, err := in.find(waitForAll, cluster.ID{Kind: object.Kind, Namespace: namespace, Name: name})
		if err != nil {
			return err
		}
		copyData(out, original, object)
	}
	if object.Is("", "ConfigMap") && operatorAnnotation(object, "convertKubeConfigFrom") != "" {
		for _, key := range []string{"address", "ca.crt"} {
			if model.Field(object.Manifest, "data", key) == nil {
				object.Manifest = model.Set(object.Manifest, model.PathOf("data", key), model.UnknownMarker)
			}
		}
	}
	return nil
}

// isConvertedKey reports whether a variable is the CA certificate that fillFromCluster has added.
func isConvertedKey(variable model.Variable, name string) bool {
	return name == "ca.crt" && model.IsUnknown(variable.Value) && operatorAnnotation(variable.Holder, "convertKubeConfigFrom") != ""
}

// copyData replaces an object's data with that of its original, which may be nil.
func copyData(out *result, original, object *model.Object) {
	fields := maps.Clone(object.Manifest)
	for _, section := range []string{"data", "stringData", "binaryData"} {
		delete(fields, section)
		if data := model.Map(manifestOf(original), section); data != nil {
			fields[section] = data
		}
	}
	if len(cluster.Files(fields)) == 0 {
		for _, key := range requiredKeys[model.Text(fields, "type")] {
			fields = model.Set(fields, model.PathOf("stringData", key), notCopied)
		}
	}
	object.Manifest = fields
	if original != nil {
		out.inherit(original)
		if original.File != "" {
			out.owner.Files = append(out.owner.Files, original.File)
		}
	}
}
