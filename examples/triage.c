/* Prints a model's validated answer, or why there is none. */
#include <stdio.h>
#include <string.h>
#include <tenon/tenon.h>

int main(int argc, char **argv)
{
    tenon_error *err = tenon_error_new();
    tenon_client *client = NULL;
    tenon_contract *contract = NULL;
    tenon_request *request = NULL;
    tenon_result *result = NULL;
    const char *output = NULL;
    if (argc != 4)
        fputs("usage: triage CONTRACT PROVIDER/MODEL TEXT\n", stderr);
    else if (tenon_client_new(&client, NULL, err) || tenon_contract_load(&contract, argv[1], err) ||
             tenon_request_new(&request, contract, err) ||
             tenon_request_add_model(request, argv[2], err) ||
             tenon_request_set_input(request, argv[3], strlen(argv[3]), err) ||
             tenon_client_run(&result, client, request, err))
        fprintf(stderr, "%s\n", tenon_error_message(err));
    else if ((output = tenon_result_output(result)))
        puts(output);
    else
        fprintf(stderr, "%s\n", tenon_result_json(result));
    tenon_result_free(result);
    tenon_request_free(request);
    tenon_contract_free(contract);
    tenon_client_free(client);
    tenon_error_free(err);
    return output == NULL;
}
