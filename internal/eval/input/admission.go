package input

// Admission holds what the API server looks at before it stores an object.
type Admission struct {
	// Quotas lists the ResourceQuotas.
	Quotas []*Quota `json:"quotas"`
}

func buildAdmission(source *Source) Admission {
	return Admission{Quotas: source.Facts.readQuotas()}
}
